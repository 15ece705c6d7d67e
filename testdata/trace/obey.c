// Does what each line of its input says, and then prints "done". Its own code has no offload.
//   call          calls known_main, which must be linked in
//   load LIBRARY  calls a library's known_main
//   thread LIBRARY, fork LIBRARY  do that on a new thread, or in a child
//   run COMMAND   runs a shell command
#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

__attribute__((weak)) int known_main(int argc, char **argv);

static void *load(void *path) {
  void *library = dlopen(path, RTLD_NOW);
  if (!library) {
    fprintf(stderr, "%s\n", dlerror());
    exit(1);
  }
  ((typeof(known_main) *)dlsym(library, "known_main"))(0, NULL);
  return NULL;
}

int main(void) {
  for (char verb[16], operand[4096], line[4096]; fgets(line, sizeof line, stdin);) {
    sscanf(line, "%15s %4095[^\n]", verb, operand);
    pthread_t thread;
    if (strcmp(verb, "call") == 0) {
      known_main(0, NULL);
    } else if (strcmp(verb, "load") == 0) {
      load(operand);
    } else if (strcmp(verb, "thread") == 0) {
      pthread_create(&thread, NULL, load, operand);
      pthread_join(thread, NULL);
    } else if (strcmp(verb, "fork") == 0) {
      if (fork() == 0) {
        load(operand);
        fflush(stdout);
        _exit(0);
      }
      wait(NULL);
    } else if (strcmp(verb, "run") != 0 || system(operand) != 0) {
      return 1;
    }
    puts("done");
    fflush(stdout);
  }
}
