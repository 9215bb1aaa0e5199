"""The probe in a real VS Code: code-server, shown in Chromium."""
