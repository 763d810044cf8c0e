"""The pages, one to a file. Each `show` fills a form and says what goes beside it."""
