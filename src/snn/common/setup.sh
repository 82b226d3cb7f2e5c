# shellcheck shell=bash
# Sourced by scripts/setup.sh: installs zlib and FashionMNIST if they are missing.

fashion_mnist_directory=data/FashionMNIST/raw

# The checksums are those of the decompressed files.
download_fashion_mnist() {
  local base_url=${FASHION_MNIST_URL:-http://fashion-mnist.s3-website.eu-central-1.amazonaws.com} checksum name path
  echo "Downloading FashionMNIST from $base_url"
  mkdir -p "$fashion_mnist_directory"
  while read -r checksum name; do
    path=$fashion_mnist_directory/$name.gz
    if ! curl -fsS --connect-timeout 10 --speed-time 20 -o "$path.part" "$base_url/$name.gz" ||
      [[ $(gzip -dc <"$path.part" | sha256sum) != "$checksum "* ]]; then
      rm -f "$path.part"
      echo "Missing: FashionMNIST. Put its four IDX files in $fashion_mnist_directory" >&2
      return 1
    fi
    mv "$path.part" "$path"
  done <<'END'
bad3541b69d912435c50bb6ba87bec294ff4f6a2e1246121d8633921760443d9 train-labels-idx1-ubyte
c59f468a2f672dc815687fe0f83887768d799fd8a3f3276145d20f83aa44d888 train-images-idx3-ubyte
0402a96d92fd2663957122ceb108a494c5af83dab82d92729df917d7dec38c34 t10k-labels-idx1-ubyte
5b4141f0afbad91edebe8549f8fcffe087ea10ca49f1dbef5c9a5cd8815ce37b t10k-images-idx3-ubyte
END
}

has_header zlib.h || apt_install zlib1g-dev
compgen -G "$fashion_mnist_directory/t10k-images-idx3-ubyte*" >/dev/null || [[ -d /usr/share/datasets/fashion-mnist ]] ||
  apt_install dataset-fashion-mnist || download_fashion_mnist
