"""Users' folders, archives and data sets, cut into the pieces that become documents."""
