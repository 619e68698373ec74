"""The formats of the files that the package stores.

records.py       the schema of each format
migrations.py    the upgrades from earlier versions. No other module knows of an old version
run_folder.py    the files in a run's folder
weight_files.py  safetensors files and zips, which are read without running any code
layers.py        a network's layers, and the names of their tensors in a file
"""
