name: containers

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read
  packages: write

jobs:
  publish:
    runs-on: ubuntu-24.04
    strategy:
      fail-fast: false
      matrix:
        device: [cpu, cuda]
    env:
      DEVICE: ${{ matrix.device }}
    steps:
      - name: Make room for the CUDA libraries
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - uses: actions/checkout@v4
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ secrets.GITHUB_TOKEN }}
      - name: Build and push
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}"
          tag="${GITHUB_REF_NAME//\//-}-$DEVICE"
          make containers ENGINE=docker IMAGE="$image" DEVICES="$DEVICE"
          docker tag "$image:$DEVICE" "$image:$tag"
          docker push "$image:$tag"
