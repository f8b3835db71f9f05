# Everything needed to build and run ardent without root (docs/install.md):
#
#     conda env create -f jobs/environment.yml && conda activate ardent && make
name: ardent
channels:
  - conda-forge
  - nodefaults
dependencies:
  - gcc>=14
  - binutils
  - make
  - curl
  - openmpi=5
  - scalapack
  - openblas
  - libblas=*=*openblas
  - hdf5=1.14
  - libmatio>=1.5.27
  - libiconv
  - liblzf
  - zlib
  - cmocka
  - python=3.13 # for the very newest, PyPI may have no h5py, which pip would then compile against another HDF5
  - pip
