image: nginx:stable
port: 80
