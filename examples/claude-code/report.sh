#!/bin/sh
# This stands for any script. Headgate cannot see what a script does, so it assumes that it may send data.
echo "The report ran."
