"""A picture of each failing case, as SVG. Colours come from the classes of `page.css`."""
