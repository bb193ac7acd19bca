@echo off
rem Installs what Wick needs into .venv, if that has changed, and starts it.
setlocal
set "check=import sys; sys.exit(sys.version_info < (3, 11))"
set "python=py -3"
%python% -c "%check%" <nul >nul 2>nul && goto start
set "python=python"
%python% -c "%check%" <nul >nul 2>nul && goto start
echo Wick needs Python 3.11 or newer: https://www.python.org/downloads/ 1>&2
exit /b 1

:start
%python% "%~dp0scripts\run.py" %*
exit /b %errorlevel%
