"""The colours of every chart, drawn or native."""

# After Okabe and Ito: they stay distinct under the common kinds of colour blindness.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#222222", "#8c6d31")
INK, GREY, GRID = "#222222", "#737373", "#e7e7e7"
