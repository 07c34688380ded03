// Stands for each name in provided_includes.txt.
