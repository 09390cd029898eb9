"""SAMRefiner: Segment Anything redraws the borders of rough labels."""
