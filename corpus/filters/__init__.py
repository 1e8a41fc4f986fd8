"""The filters: wrong language, debris and boilerplate."""
