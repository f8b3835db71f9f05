"""GPyTorch's models, for peers.py. Run by its own Python."""

import time

import gpytorch
import numpy as np
import torch
from gpytorch import kernels, variational


class Decoder(gpytorch.models.ApproximateGP):
    """All columns share the kernel and the inducing points, as ardent's do. The library's own example gives each
    column its own points, at D times the cost."""

    def __init__(self, Z, D, is_natural):
        kind = variational.NaturalVariationalDistribution if is_natural else variational.CholeskyVariationalDistribution
        super().__init__(variational.VariationalStrategy(self, Z, kind(len(Z), batch_shape=torch.Size([D]))))
        self.kernel = kernels.ScaleKernel(kernels.RBFKernel(ard_num_dims=Z.shape[1]))

    def forward(self, x):
        return gpytorch.distributions.MultivariateNormal(torch.zeros(x.shape[:-1]), self.kernel(x))


class MinibatchFit:
    """Starts from probabilistic PCA. The rows are sparse embeddings, so a step's cost does not grow with N."""

    def __init__(self, Y, Q, M, batch, rate, is_natural):
        self.offset, self.batch = Y.mean(0), batch
        self.Y = torch.tensor(Y - self.offset, dtype=torch.float32)
        scores, values, _ = torch.linalg.svd(self.Y, full_matrices=False)
        spread, mean = values**2 / len(Y), scores[:, :Q] * len(Y) ** 0.5
        noise = spread[Q:].mean()
        log_var = torch.log(noise / (spread[:Q] + noise)).expand(len(Y), Q)
        self.rows = torch.nn.Embedding.from_pretrained(torch.hstack([mean, log_var]), freeze=False, sparse=True)
        self.gp = Decoder(mean[torch.randperm(len(Y))[:M]], Y.shape[1], is_natural)
        self.noise = gpytorch.likelihoods.GaussianLikelihood()
        self.noise.noise, self.gp.kernel.outputscale = noise, 3 * self.Y.var()
        self.gp.kernel.base_kernel.lengthscale = (0.3 * spread[:Q] / spread.sum()) ** -0.5
        self.optimisers = [
            torch.optim.SparseAdam(self.rows.parameters(), rate),
            torch.optim.Adam([*self.gp.hyperparameters(), *self.noise.parameters()], rate / 3),
            gpytorch.optim.NGD(self.gp.variational_parameters(), len(Y), 0.1) if is_natural
            else torch.optim.Adam(self.gp.variational_parameters(), rate / 3)]
        self.rates = [one.param_groups[0]["lr"] for one in self.optimisers]

    def step(self, chosen, pace):
        mean, log_var = self.rows(chosen).chunk(2, dim=1)
        f = self.gp(mean + torch.exp(log_var / 2) * torch.randn_like(mean))
        of_rows = (self.noise.expected_log_prob(self.Y[chosen].T, f).sum()
                   - (mean**2 + log_var.exp() - log_var - 1).sum() / 2)
        (self.gp.variational_strategy.kl_divergence().sum() / len(self.Y) - of_rows / len(chosen)).backward()
        for one, rate in zip(self.optimisers, self.rates):
            one.param_groups[0]["lr"] = pace * rate
            one.step()
            one.zero_grad()

    def run(self, seconds):
        """The rates fall to 0 over the second half."""
        end = time.perf_counter() + seconds
        while True:
            for chosen in torch.randperm(len(self.Y)).split(self.batch):
                left = (end - time.perf_counter()) / seconds
                if left < 0:
                    return
                self.step(chosen, min(1, 2 * left))

    def params(self):
        """As in model.h5."""
        mean, log_var = self.rows.weight.chunk(2, dim=1)
        found = dict(latent_mean=mean, latent_var=log_var.exp(), inducing=self.gp.variational_strategy.inducing_points,
                     ard=self.gp.kernel.base_kernel.lengthscale[0] ** -2, signal_var=self.gp.kernel.outputscale,
                     noise_var=self.noise.noise[0])
        return dict({name: value.detach().double().numpy() for name, value in found.items()},
                    offset=self.offset, scale=np.ones_like(self.offset), jitter=1e-8)


class Sgpr(gpytorch.models.ExactGP):
    def __init__(self, X, y, M):
        super().__init__(X, y, gpytorch.likelihoods.GaussianLikelihood())
        self.kernel = kernels.InducingPointKernel(kernels.ScaleKernel(kernels.RBFKernel(ard_num_dims=X.shape[1])),
                                                  X[:M].clone(), self.likelihood)

    def forward(self, x):
        return gpytorch.distributions.MultivariateNormal(torch.zeros_like(x[:, 0]), self.kernel(x))


def sgpr_evaluator(X, Y, M):
    X, y = torch.tensor(X), torch.tensor(Y[:, 0] - Y.mean())
    model = Sgpr(X, y, M).double()
    bound = gpytorch.mlls.ExactMarginalLogLikelihood(model.likelihood, model)
    return lambda: bound(model(X), y).backward()
