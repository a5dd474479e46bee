"""What the study is made of. Nothing heavy is imported, so the command's help can list it."""

CORRUPTIONS = ("none", "brightness", "noise", "blur")
FLOW_ALGORITHMS = ("hs", "clg", "bbpw", "dis", "tvl1")
STEREO_ALGORITHMS = ("dp", "dpt", "dps", "dpts", "bp", "sgm_bt", "sgm_mi", "sgbm")
