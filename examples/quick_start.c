/* One product of ordinary arrays, on the best device there is. */
#include <anygemm/anygemm.h>
#include <stdio.h>

int main(void) {
  const double a[] = {1, 2, 3, 4, 5, 6}, b[] = {1, 0, -1};
  double c[2];
  if (anygemm_dgemm(NULL, ANYGEMM_ROW_MAJOR, ANYGEMM_NO_TRANS, ANYGEMM_NO_TRANS, 2, 1, 3, 1.0, a, 3, b, 1, 0.0, c, 1)) {
    fprintf(stderr, "%s\n", anygemm_error_message());
    return 1;
  }
  printf("%g %g\n", c[0], c[1]); /* -2 -2 */
}
