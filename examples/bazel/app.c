#include <stdio.h>

__attribute__((noinline)) static unsigned steps(unsigned long number) {
    unsigned count = 0;
    for (; number > 1; count++) number = number % 2 ? 3 * number + 1 : number / 2;
    return count;
}

int main(int count, char **words) {
    unsigned total = 0;
    for (int number = 1; number < 10000 * count; number++) total += steps(number);
    printf("%u\n", total);
}
