"""The report, as HTML or Markdown."""
