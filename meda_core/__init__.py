"""What every package needs: settings, user errors, files, tables and export formats."""
