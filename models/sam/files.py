"""What an exported SAM consists of, which export and inference agree on."""

ENCODER = "encoder.onnx"
DECODER = "decoder.onnx"
REFINER = "refiner.onnx"
PROMPTS = "prompts.safetensors"
# Exports are derived and can be made again, so a change of layout only needs a new number.
LAYOUT = 2
