"""How results look. Each chart is written once, for report, app and notebook."""
