"""Appended to psutil's Windows module by windows.sh, and never used on Windows itself.

Wine 8 refuses the system call behind psutil's `exe`. This asks for the same path in another way.
"""

import _winapi
import ctypes

from psutil import _psutil_windows


def _exe_under_wine(pid):
    query_limited_information = 0x1000
    handle = _winapi.OpenProcess(query_limited_information, False, pid)
    try:
        path, size = ctypes.create_unicode_buffer(1024), ctypes.c_ulong(1024)
        if not ctypes.windll.kernel32.QueryFullProcessImageNameW(
            handle, 0, path, ctypes.byref(size)
        ):
            raise ctypes.WinError()
        return path.value
    finally:
        _winapi.CloseHandle(handle)


_psutil_windows.proc_exe = _exe_under_wine
