"""What each command's report says, as blocks that every format can draw."""
