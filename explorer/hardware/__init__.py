"""Facts about the chips: capacities, element types, matrix layouts and C structs."""
