"""Lee & Anderson's octopus arm experiment (section IV.B, Figs. 6 and 7)."""
