# Our comparison of Lee & Anderson's method with later ones.
