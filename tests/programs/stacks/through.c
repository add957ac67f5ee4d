// A library that calls back into its caller's language.
int through(int (*callback)(void)) {
    return callback() + 1;  // calls back
}
