"""A saved model held against new rows, a batch at a time: its figures, and what has drifted."""
