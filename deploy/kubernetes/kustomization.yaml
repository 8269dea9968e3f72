apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: cubfn
resources:
  - namespace.yaml
  - deployment.yaml
  - disruption-budget.yaml
images:
  - name: cubfn
    # The repository to which you pushed the image built from deploy/Dockerfile.
    newName: registry.example.com/cubfn
    newTag: 0.1.0
# A generated name changes with its content, so a new policy or setting restarts the bot.
configMapGenerator:
  - name: cubfn-settings
    literals:
      - CONFIGHUB_URL=https://hub.confighub.com
      - CONFIGHUB_CHANNEL=cubfn-policy/cubfn
  - name: cubfn-policy
    files:
      - cubfn.yaml
