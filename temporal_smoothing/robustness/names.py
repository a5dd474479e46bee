"""The study's tasks, corruptions and algorithms. It imports little, so that `--help` is quick."""

CORRUPTIONS = ("none", "brightness", "noise", "blur")
FLOW_ALGORITHMS = ("hs", "clg", "bbpw", "dis", "tvl1")
STEREO_ALGORITHMS = ("dp", "dpt", "dps", "dpts", "bp", "sgm_bt", "sgm_mi", "sgbm")

TASKS = ("flow", "stereo", "labels")
UNSMOOTHED = "per-frame"  # the classifier alone, in the task "labels"

METRICS = {
    "flow": {"epe": "End-point error, pixels", "aae": "Angular error, degrees"},
    "stereo": {
        "rms": "RMS error, pixels",
        "bpp1": "Wrong by over 1 pixel, %",
        "bpp2": "Wrong by over 2 pixels, %",
    },
    "labels": {"mislabelled": "Mislabelled pixels, %", "flicker": "Flicker, %"},
}
