"""The figures. Each is drawn by one function, for the page and for print alike."""
