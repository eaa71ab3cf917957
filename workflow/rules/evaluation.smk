# Our comparison of the methods of Gottwald, Guo & Shen with later ones.
