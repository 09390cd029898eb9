"""From a table of frames to footprints, score surfaces and coarse labels."""
