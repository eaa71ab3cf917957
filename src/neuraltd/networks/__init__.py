"""Function approximators: values, gradients, Jacobians and Hessian-vector products."""
