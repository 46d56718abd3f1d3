#include <lamina/types.h>
#include <stdio.h>

int main(void) { return puts(lam_version()) < 0; }
