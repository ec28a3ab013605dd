"""The load study of the paper's section 6.2. docs/load-testing.md is its manual."""
