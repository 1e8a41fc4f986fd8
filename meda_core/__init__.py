"""What every package needs: settings, user errors, files, tables and export formats."""

__version__ = "0.3.0"
