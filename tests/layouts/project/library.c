int FUNCTION(int number) { return number + 1; }
