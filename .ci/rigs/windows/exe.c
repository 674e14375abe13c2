/* A program's entry point. Rust's std asks Windows for the arguments itself. */

void run_constructors(void);
int main(int count, char **arguments);
void exit(int status);

void mainCRTStartup(void) {
    run_constructors();
    exit(main(0, 0));
}
