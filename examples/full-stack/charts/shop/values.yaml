image: nginx:stable
port: 80
replicas: 2
