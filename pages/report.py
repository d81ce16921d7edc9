"""The Report page: pinned findings and notes, as one file to send or print."""

from whyscope.ui import frame
from whyscope.ui.report_editor import edit_report

frame.heading("Report", "The findings that you pinned, with your notes.", "choose another page")
edit_report()
