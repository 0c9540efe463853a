"""Whether a run is as good as the accepted one, and judged all that it must."""
