/* Lets the portable tests make their repositories under Wine, with Linux's git. */
#include <windows.h>

int main(int count, char **words) {
    typedef LONG(WINAPI * Spawn)(char *const *words, int waits);
    Spawn spawn = (Spawn)GetProcAddress(GetModuleHandleA("ntdll"), "__wine_unix_spawnvp");
    words[0] = "git";
    return spawn(words, TRUE);
}
