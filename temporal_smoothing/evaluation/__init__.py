"""What smoothing does on a recording: accuracy, flicker, delay, cost, and reports of them."""
