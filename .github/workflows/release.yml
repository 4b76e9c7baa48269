name: release

# Run it on the commit to release. It makes the tag itself, since the tag's action.yml has to name the image.
on:
  workflow_dispatch:

permissions: {}

concurrency:
  group: release

jobs:
  image:
    strategy:
      matrix:
        include:
          - {architecture: amd64, runner: ubuntu-24.04}
          - {architecture: arm64, runner: ubuntu-24.04-arm}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 20
    permissions:
      contents: read
      packages: write # to publish the image
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build the image, try it on the example, and publish it
        env:
          TOKEN: ${{ github.token }}
          ARCHITECTURE: ${{ matrix.architecture }}
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:$GITHUB_SHA-$ARCHITECTURE"
          docker build --tag "$image" --build-arg UV_COMPILE_BYTECODE=true \
            --label "org.opencontainers.image.source=$GITHUB_SERVER_URL/$GITHUB_REPOSITORY" .
          docker run --rm --volume "$PWD/examples/crm:/work" --workdir /work "$image"
          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$TOKEN"
          docker push "$image"

  tag:
    needs: image
    runs-on: ubuntu-latest
    timeout-minutes: 10
    permissions:
      contents: write # to push the tag
      packages: write # to join the two images under one name
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Tag a commit whose action.yml names the image by its digest
        shell: bash
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          tag=v$(python3 -c 'import gate; print(gate.__version__)')
          image="ghcr.io/${GITHUB_REPOSITORY,,}"
          gh auth setup-git
          if git ls-remote --exit-code origin "refs/tags/$tag"; then
            echo "::error::$tag is released already. Raise the version in gate/__init__.py."
            exit 1
          fi

          docker login ghcr.io --username "$GITHUB_ACTOR" --password-stdin <<<"$GH_TOKEN"
          docker buildx imagetools create --tag "$image:$tag" "$image:$GITHUB_SHA-amd64" "$image:$GITHUB_SHA-arm64"
          docker logout ghcr.io # a user's runner pulls it without logging in
          if ! manifest=$(docker buildx imagetools inspect "$image:$tag" --format '{{json .Manifest}}'); then
            echo "::error::Nobody else can pull $image. Make the package public in its settings, and run this job again."
            exit 1
          fi
          digest=$(jq --exit-status --raw-output .digest <<<"$manifest")

          sed --in-place "s|^  image: Dockerfile$|  image: docker://$image@$digest|" action.yml
          git -c user.name="github-actions[bot]" -c user.email="41898282+github-actions[bot]@users.noreply.github.com" \
            commit --message "Release $tag" action.yml
          git push origin "HEAD:refs/tags/$tag"
