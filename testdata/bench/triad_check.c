// Runs the kernel of triad.c, and checks its answer.
void triad(int n, double *a, const double *b, const double *c, double s);

enum { N = 1000 };
static double a[N], b[N], c[N];

int main(void) {
  for (int i = 0; i < N; i++)
    b[i] = i, c[i] = i % 5;
#pragma omp target data map(to : b, c) map(from : a)
  triad(N, a, b, c, 3);
  for (int i = 0; i < N; i++)
    if (a[i] != i + 3 * (i % 5))
      return 1;
}
