"""From a file, database or DataFrame to a table whose columns can be taken as categories, numbers, flags or dates."""
