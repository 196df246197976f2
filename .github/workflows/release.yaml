name: release
on:
  push:
    tags: ["v*"]
permissions: {contents: write, packages: write}
jobs:
  release:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with: {python-version: "3.11"}
      - uses: azure/setup-helm@v4
      - uses: docker/setup-qemu-action@v3
      - uses: docker/setup-buildx-action@v3
      - uses: docker/login-action@v3
        with: {registry: ghcr.io, username: "${{ github.actor }}", password: "${{ github.token }}"}
      - name: Name the version and the image
        run: |
          echo "VERSION=${GITHUB_REF_NAME#v}" >>"$GITHUB_ENV"
          echo "IMAGE=ghcr.io/${GITHUB_REPOSITORY,,}" >>"$GITHUB_ENV"
      - name: Put the image's name in the chart, the manifest and the package
        run: sed -i "s|localhost/ncclbench|$IMAGE|" $(git grep --files-with-matches localhost/ncclbench charts manifests operator)
      - name: Wheel
        run: |
          pip wheel --no-deps --wheel-dir dist .
          # Fails where the tag is not the package's version.
          ls dist/ncclbench-"$VERSION"-*.whl
      - name: Images
        run: |
          docker buildx build --platform linux/amd64,linux/arm64 --push --tag "$IMAGE:$VERSION" .
          docker buildx build --platform linux/amd64,linux/arm64 --push --tag "$IMAGE-probe:$VERSION" --file Dockerfile.probe .
      - name: Chart and manifest
        run: |
          cp manifests/install.yaml dist/
          helm package charts/ncclbench --version "$VERSION" --app-version "$VERSION" --destination dist
      - name: Publish
        run: gh release create "$GITHUB_REF_NAME" --generate-notes dist/*
        env: {GH_TOKEN: "${{ github.token }}"}
