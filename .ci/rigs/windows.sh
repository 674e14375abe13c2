# Windows with MSVC's ABI. rust-lld links against stand-ins for the SDK's libraries, and Wine runs the
# programs. Wine's Vulkan reaches the host's lavapipe.
triple=x86_64-pc-windows-msvc suffix=.exe

make_sdk() {
    local sdk=$1 mingw=x86_64-w64-mingw32 sources=$khal/.ci/rigs/windows name
    mkdir "$sdk"
    for name in advapi32 bcrypt dbghelp kernel32 ntdll ole32 shell32 user32 userenv ws2_32; do
        cp "/usr/$mingw/lib/lib$name.a" "$sdk/$name.lib"
    done
    for name in crt exe dll; do
        $mingw-gcc -O1 -Wall -Werror -fno-builtin -c "$sources/$name.c" -o "$sdk/$name.o"
    done
    $mingw-gcc -O1 -Wall -Werror -shared "$sources/random.c" -o "$sdk/bcryptprimitives.dll"
    # MinGW has its own maths, so its import library leaves out the system's.
    {
        echo 'LIBRARY ucrtbase.dll EXPORTS'
        printf '%s\n' {{,a}{sin,cos,tan}{,h},atan2,cbrt,ceil,exp{,2,m1},fdim,floor,fma,fmod}{,f} \
            {_hypot,log{,2,10,1p},nearbyint,pow,rint,round,sqrt,trunc}{,f}
    } >"$sdk/maths.def"
    (
        cd "$sdk"
        $mingw-dlltool --input-def maths.def --output-lib maths.a
        $mingw-ar x "$($mingw-gcc -print-libgcc-file-name)" _chkstk_ms.o
        printf '%s\n' 'create msvcrt.lib' "addlib /usr/$mingw/lib/libucrtbase.a" 'addlib maths.a' \
            'addmod crt.o exe.o dll.o _chkstk_ms.o' save | $mingw-ar -M
        $mingw-ar rc legacy_stdio_definitions.lib
    )
}

stop_wine() {
    # On this signal the server ends the Windows programs too.
    kill -INT "$wine_server" && wait "$wine_server" || true
    kill "$x_server" && wait "$x_server" || true
}

# Wine loads Vulkan through its display driver, so it needs an X server.
start_wine() {
    local displays display
    exec {displays}< <(exec Xvfb -displayfd 1 -nolisten tcp 2>/dev/null)
    x_server=$!
    read -r -u "$displays" display
    export DISPLAY=:$display
    mkdir -p "$WINEPREFIX"
    wineserver --foreground --persistent &
    wine_server=$!
    trap stop_wine EXIT
    # In a new prefix, a client that starts before the server listens looks for it in the wrong folder.
    until [[ -S /proc/$wine_server/cwd/socket ]]; do
        kill -0 "$wine_server"
        sleep 0.1
    done
    # Wine's services inherit the first program's output, and would keep a pipe open.
    wine wineboot &>"$tools/wineboot.log"
    cp "$LIB/bcryptprimitives.dll" "$WINEPREFIX/drive_c/windows/system32/"
}

debian_packages wine wine64 xvfb gcc-mingw-w64-x86-64-win32 libvulkan1 mesa-vulkan-drivers
use_conda_rust
export LIB=$tools/windows-sdk
install_once "$LIB" "$(cat .ci/rigs/windows.sh .ci/rigs/windows/* | cksum)" make_sdk
export CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_LINKER=rust-lld CARGO_TARGET_X86_64_PC_WINDOWS_MSVC_RUNNER=wine
# Without the overrides, Wine offers to download .NET and a browser, and a crash waits in a debugger.
export WINEPREFIX=$tools/wine WINEDEBUG=-all WINEDLLOVERRIDES='mscoree,mshtml,winemenubuilder.exe,winedbg.exe='
export VK_ICD_FILENAMES=/usr/share/vulkan/icd.d/lvp_icd.x86_64.json
start_wine

check() {
    run_programs wine
    lint
}
