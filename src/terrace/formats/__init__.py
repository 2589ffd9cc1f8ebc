"""File readers: each format becomes blocks of text columns, exactly as the file has them."""
