@echo off
rem Double-click this to start cropviewer. It finds Python, and launch.py does the rest.
setlocal
title cropviewer
rem From inside the folder, so that no later line holds its name, in which cmd may find commands.
pushd "%~dp0"
if not exist launch.py goto :zipped

rem The versions that the libraries are known to have builds for come first. Asking for one must
rem not install it.
set "PYTHON_MANAGER_AUTOMATIC_INSTALL=false"
set "FOUND="
for %%P in ("py -3.14" "py -3.13" "py -3.12" "py -3.11" "python" "py -3") do call :try %%P
if not defined FOUND goto :missing

echo Starting cropviewer. The first time takes some minutes. Leave this window open.
echo To start without it, choose Help, then "Add cropviewer to the applications".
call %FOUND% launch.py %*
rem A crash's code is negative, which "if errorlevel 1" would miss.
if "%errorlevel%"=="0" exit /b 0
echo.
echo cropviewer stopped. The cause is above.
goto :wait

:try
if defined FOUND exit /b
call %~1 -c "import sys; sys.exit(sys.version_info < (3, 11))" <nul >nul 2>nul
if "%errorlevel%"=="0" set "FOUND=%~1"
exit /b

:zipped
echo Extract the whole ZIP file first, then start this file from the new folder.
goto :wait

:missing
echo cropviewer needs Python, from 3.11 to 3.14, and none was found.
echo Install Python 3.14 (64-bit) from https://www.python.org/downloads/windows/
echo Then double-click this file again.

:wait
pause
exit /b 1
