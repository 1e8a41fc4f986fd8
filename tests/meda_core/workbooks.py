from datetime import date, datetime, time, timedelta

import xlsxwriter

FORMATS = {date: "dd-mm-yyyy", datetime: "dd-mm-yyyy hh:mm", time: "hh:mm", timedelta: "[h]:mm"}


def workbook(path, *sheets, corner=(0, 0), hidden=()):
    """Each sheet is a list of rows, which start at `corner`."""
    with xlsxwriter.Workbook(path) as book:
        for number, rows in enumerate(sheets):
            sheet = book.add_worksheet(f"hemmelig {number}")
            if number in hidden:
                sheet.hide()
            for row, cells in enumerate(rows, corner[0]):
                for column, cell in enumerate(cells, corner[1]):
                    style = book.add_format({"num_format": FORMATS.get(type(cell), "General")})
                    sheet.write(row, column, cell, style)
    return path
